COPY tmux.conf /etc/tmux.conf
COPY add-user.sh /opt/ai-sandbox/
ENV LANG=C.UTF-8 \
    TERM=xterm-256color \
    COLORTERM=truecolor \
    NPM_CONFIG_PREFIX=/home/devuser/.local \
    PATH=/home/devuser/.local/bin:$PATH
# The ids come last, so that users with other ids share every layer above.
RUN sh /opt/ai-sandbox/add-user.sh {{uid}} {{gid}}
USER devuser
WORKDIR /workspace
CMD ["bash"]
