RUN sh /opt/ai-sandbox/install-packages.sh nodejs \
 && mkdir -p {{home}}/bin && ln -s /usr/bin/node {{home}}/bin/node \
 && { {{home}}/bin/node --version | grep '^v{{major}}\.' \
      || { echo 'The base image offers no Node {{major}}: name an image in sandbox.runtimeImages.' >&2; exit 1; }; }
