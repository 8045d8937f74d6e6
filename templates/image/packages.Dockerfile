RUN sh /opt/ai-sandbox/install-packages.sh {{packages}}
