#!/bin/sh
# install-packages.sh LIST: installs those Debian packages of the list that are missing, through sudo if need be.
set -eu

missing=$(sed 's/#.*//' "$1" | while read -r package; do
    [ -z "$package" ] || dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || echo "$package"
done)
[ -n "$missing" ] || exit 0

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

as_root apt-get update -qq
# shellcheck disable=SC2086 # one word per package
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
