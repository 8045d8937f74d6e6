RUN mkdir -p /usr/share/man/man1 /opt/ai-sandbox/runtimes \
 && sh /opt/ai-sandbox/install-packages.sh openjdk-{{major}}-jdk-headless maven \
 && ln -s "/usr/lib/jvm/java-{{major}}-openjdk-$(dpkg --print-architecture)" {{home}}
