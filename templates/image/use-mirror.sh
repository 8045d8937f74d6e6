#!/bin/sh
# Replaces Debian's own sources with those in the file `sources` beside this script, if they answer.
set -eu

here=${0%/*}
[ -f /etc/os-release ] && . /etc/os-release
[ "${ID-}" = debian ] || exit 0

list=/etc/apt/sources.list.d/ai-sandbox.list
sed "s/@RELEASE@/${VERSION_CODENAME-}/" "$here/sources" >"$list"
# A slim image has no authorities until its first packages are installed.
[ ! -f "$here/ca.pem" ] || echo "Acquire::https::CAInfo \"$here/ca.pem\";" >/etc/apt/apt.conf.d/90ai-sandbox

if apt-get update -o APT::Update::Error-Mode=any -o Acquire::Retries=0 -o Acquire::http::Timeout=20 \
  -o Dir::Etc::SourceList="$list" -o Dir::Etc::SourceParts=-; then
  rm -f /etc/apt/sources.list /etc/apt/sources.list.d/debian.sources
else
  echo "The host's apt mirror does not serve this build. Keeping the base image's own sources." >&2
  rm -f "$list" /etc/apt/apt.conf.d/90ai-sandbox
fi
rm -rf /var/lib/apt/lists/*
