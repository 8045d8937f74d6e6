COPY --from={{stage}} /usr/local/ {{home}}/
RUN {{home}}/bin/node --version
