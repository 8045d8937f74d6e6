RUN mkdir -p /usr/share/man/man1 && sh /opt/ai-sandbox/install-packages.sh maven
COPY --from={{stage}} /opt/java/openjdk/ {{home}}/
# The system's key store has the host's extra authorities.
RUN ln -sf /etc/ssl/certs/java/cacerts {{home}}/lib/security/cacerts && {{home}}/bin/javac -version
