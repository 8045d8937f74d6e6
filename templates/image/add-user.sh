#!/bin/sh
# usage: add-user.sh <uid> <gid>
# Makes devuser the owner of these ids. Runs as root, in any image, any number of times.
set -eu

case ${1:-x}${2:-x} in
  *[!0-9]*)
    echo 'usage: add-user.sh <uid> <gid>' >&2
    exit 2
    ;;
esac
uid=$1 gid=$2 home=/home/devuser
umask 022

# Prints an account file without devuser's line.
others() {
  [ -f "$1" ] || return 0
  while IFS= read -r line || [ -n "$line" ]; do
    case $line in devuser:*) ;; *) printf '%s\n' "$line" ;; esac
  done <"$1"
}

group_exists() {
  [ -f /etc/group ] || return 1
  while IFS=: read -r _ _ id _ || [ -n "$id" ]; do
    [ "$id" != "$gid" ] || return 0
  done </etc/group
  return 1
}

# A lookup by id takes the first match, so the first line wins the id from root or node, and both keep working.
put_first() {
  rest=$(others "$1")
  printf '%s\n' "$2" ${rest:+"$rest"} >"$1"
}

shell=/bin/sh
for candidate in /usr/local/bin/bash /usr/bin/bash /bin/bash; do
  [ ! -x "$candidate" ] || shell=$candidate
done

put_first /etc/passwd "devuser:x:$uid:$gid::$home:$shell"
[ ! -f /etc/shadow ] || put_first /etc/shadow 'devuser:*:::::::'
group_exists || put_first /etc/group "devuser:x:$gid:"

mkdir -p "$home"
chown "$uid:$gid" "$home"

# Never recursive, and allowed to fail: any of these may be, or may hold, a folder mounted from the host.
for folder in "$home/.config" "$home/.cache" "$home/.local" "$home/.local/bin" "$home/.local/lib" \
  "$home/.local/share" "$home/.local/state" /workspace; do
  [ ! -L "$folder" ] && [ ! -L "${folder%/*}" ] || continue
  { mkdir -p "$folder" && chown "$uid:$gid" "$folder"; } 2>/dev/null || :
done

for file in /etc/skel/.[!.]*; do
  copy=$home/${file##*/}
  [ -f "$file" ] && [ ! -e "$copy" ] && [ ! -L "$copy" ] || continue
  cp "$file" "$copy"
  chown "$uid:$gid" "$copy"
done
