COPY npmrc /opt/ai-sandbox/
# The skeleton carries the settings on to devuser's home.
RUN mkdir -p /etc/skel && tee -a /root/.npmrc /etc/skel/.npmrc </opt/ai-sandbox/npmrc >/dev/null
