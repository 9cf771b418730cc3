#!/bin/sh
# Stands in for kubectl. After a change, the first look finds the pods still starting.
ready() { if rm starting 2>/dev/null; then echo 1; else cat replicas; fi; }
case "$1 $2" in
  'scale deployment') echo "${4#*=}" > replicas; touch starting; echo "$*" >> changes ;;
  'rollout undo') touch starting; echo "$*" >> changes ;;
  'rollout history') echo 'REVISION  CHANGE-CAUSE' ;;
  'rollout status') if [ "$(ready)" = 1 ]; then echo Waiting; else echo 'successfully rolled out'; fi ;;
  'get pods') jq -n "{items: [range($(ready)) | {status: {phase: \"Running\"}}]}" ;;
  'get deployment') jq -n "{spec: {replicas: $(cat replicas)}, status: {readyReplicas: $(ready)},
    metadata: {annotations: {\"deployment.kubernetes.io/revision\": \"7\"}}}" ;;
  *) exit 1 ;;
esac
