#!/bin/sh
# usage: install-tool.sh <id> <npm package>
# Installs the package under a prefix of its own and puts its programs on PATH, tied to the image's own Node.
set -eu

prefix=/opt/ai-sandbox/tools/$1
# npm's logs can hold the proxy's address, so its cache folder must not stay in the layer.
cache=$(mktemp -d)
npm install --global --prefix "$prefix" --cache "$cache" --no-audit --no-fund --no-update-notifier -- "$2"
rm -rf "$cache" /tmp/node-compile-cache

for program in "$prefix"/bin/*; do
  [ -e "$program" ] || continue
  launcher=/usr/local/bin/${program##*/}
  rm -f "$launcher"
  interpreter=$(head -c 256 "$program" | tr -d '\0\r' | head -n 1)
  case $interpreter in
    '#!'*[/\ ]node | '#!'*[/\ ]node\ *)
      printf '#!/bin/sh\nexec /opt/ai-sandbox/node%s "%s" "$@"\n' "${interpreter#*[/ ]node}" "$program" >"$launcher"
      chmod 755 "$launcher"
      ;;
    *) ln -s "$program" "$launcher" ;;
  esac
done
