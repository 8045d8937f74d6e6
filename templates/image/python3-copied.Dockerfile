# It stays at its own prefix, which its scripts name. Debian's Python has brought the libraries that it needs.
COPY --from={{stage}} /usr/local/ /usr/local/
RUN ldconfig && python3 --version
