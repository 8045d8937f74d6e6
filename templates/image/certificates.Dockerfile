COPY certificates/ /usr/local/share/ca-certificates/ai-sandbox/
RUN update-ca-certificates && cat /usr/local/share/ca-certificates/ai-sandbox/*.crt >/opt/ai-sandbox/extra-ca.pem
# Node, pip and requests bring their own lists of authorities and ignore the system's.
ENV NODE_EXTRA_CA_CERTS=/opt/ai-sandbox/extra-ca.pem \
    SSL_CERT_FILE=/etc/ssl/certs/ca-certificates.crt \
    REQUESTS_CA_BUNDLE=/etc/ssl/certs/ca-certificates.crt \
    PIP_CERT=/etc/ssl/certs/ca-certificates.crt
