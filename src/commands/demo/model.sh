# shellcheck shell=sh
# Stands in for a model: it writes one task and one edit, and gives a verdict only if the skill asks for one.
case $(cat) in
  'You turn a complaint'*)
    echo '{"prompt": "Review this: totals now round down.", "twin": "Look over my new login form.",
           "expectation": "It ends with a verdict", "must_match": "Verdict:"}' ;;
  'You mend'*)
    echo '{"edits": [{"action": "add", "anchor": "Report what failed.", "text": "End with Verdict: merge, or Verdict: hold."}]}' ;;
  *Verdict:*) echo 'The diff looks fine. Verdict: merge' ;;
  *) echo 'The diff looks fine.' ;;
esac
