#!/bin/sh
# usage: install-packages.sh <Debian package>...
set -eu

if ! command -v apt-get >/dev/null; then
  echo 'The base image has no apt-get: sandbox.baseImage must be based on Debian or Ubuntu.' >&2
  exit 1
fi

export DEBIAN_FRONTEND=noninteractive
# By default an unreachable mirror is only a warning, and the build then fails on "Unable to locate package".
apt-get update -o APT::Update::Error-Mode=any
apt-get install -y --no-install-recommends "$@"
apt-get clean
rm -rf /var/lib/apt/lists/*
