# shellcheck shell=sh disable=SC2016
# A vendor's steps, with openssl alone. Its keys and certificates lie in the home folder.

TIDY=.claude/skills/tidy
BUNDLE=$TIDY/skill.oms.sig
KEYS=.claude/vendor-keys

sha256() { openssl dgst -sha256 -r | cut -d' ' -f1; }

# `vendor_key NAME [CURVE]` makes NAME.key and NAME.pub.
vendor_key() {
  openssl ecparam -name "${2:-prime256v1}" -genkey -noout -out "$HOME/$1.key"
  openssl pkey -in "$HOME/$1.key" -pubout -out "$HOME/$1.pub"
}

# `certify NAME ISSUER DAYS EXTENSION...` makes a key and NAME.pem. A root is its own issuer.
certify() (
  cd "$HOME" || exit
  name=$1 issuer=$2 days=$3
  shift 3
  vendor_key "$name"
  printf '%s\n' "$@" > extensions
  openssl req -new -key "$name.key" -subj "/O=Acme/CN=$name" -out request
  if [ "$issuer" = "$name" ]; then
    set -- -signkey "$name.key"
  else
    set -- -CA "$issuer.pem" -CAkey "$issuer.key" -CAcreateserial
  fi
  openssl x509 -req -in request -days "$days" -extfile extensions -out "$name.pem" "$@" 2> /dev/null
)
authority() { certify "$1" "${2:-$1}" 900 basicConstraints=critical,CA:true; }
leaf() { certify "$1" "$2" 30 keyUsage=critical,digitalSignature; }

# Prints the statement that lists the files of the skill. $EDIT is a filter for jq that changes it.
listing() (
  cd "$TIDY" || exit
  find . -type f ! -name skill.oms.sig | while read -r file; do
    echo "$(sha256 < "$file") ${file#./}"
  done | jq -Rn '{
    _type: "https://in-toto.io/Statement/v1",
    subject: [{name: "tidy", digest: {sha256: ("0" * 64)}}],
    predicateType: "https://model_signing/signature/v1.0",
    predicate: {
      serialization: {method: "files", hash_type: "sha256", ignore_paths: [".github"]},
      resources: [inputs | {name: .[65:], algorithm: "sha256", digest: .[:64]}]}}' | jq "${EDIT:-.}"
)

# `publish KEY [CERTIFICATE...]` signs the skill. $HASH must suit the key's curve.
publish() {
  by=$1
  shift
  listing > "$HOME/payload"
  kind=application/vnd.in-toto+json
  { printf 'DSSEv1 28 %s %d ' $kind "$(wc -c < "$HOME/payload")"; cat "$HOME/payload"; } |
    openssl dgst "-${HASH:-sha256}" -sign "$HOME/$by.key" | openssl base64 -A > "$HOME/sig"
  for name in "$@"; do
    openssl x509 -in "$HOME/$name.pem" -outform der | openssl base64 -A
    echo
  done | jq -cRn --arg kind $kind --rawfile payload "$HOME/payload" --rawfile sig "$HOME/sig" '{
    mediaType: "application/vnd.dev.sigstore.bundle.v0.3+json",
    verificationMaterial: ([inputs | {rawBytes: .}] |
      if . == [] then {publicKey: {hint: "00"}} else {x509CertificateChain: {certificates: .}} end),
    dsseEnvelope: {payload: ($payload | @base64), payloadType: $kind, signatures: [{sig: $sig, keyid: ""}]}
  }' > "$BUNDLE"
}

# `tamper FILTER` changes the bundle with jq.
tamper() { jq -c "$1" "$BUNDLE" > "$HOME/bundle"; mv "$HOME/bundle" "$BUNDLE"; }

# `trust FILE...` has the Owner approve keys and roots from the home folder.
trust() {
  mkdir -p $KEYS
  for file in "$@"; do cp "$HOME/$file" $KEYS; done
  grep -q $KEYS .claude/skill-patch.toml || echo "protect = [\"$KEYS\"]" >> .claude/skill-patch.toml
  confirmed sign policy $KEYS --now --reason Vendors --commit > /dev/null
}
