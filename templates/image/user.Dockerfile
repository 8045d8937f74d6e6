COPY tmux.conf /etc/tmux.conf
COPY add-user.sh /opt/ai-sandbox/
ENV LANG=C.UTF-8 \
    TERM=xterm-256color \
    COLORTERM=truecolor
# The ids come late, so that users with other ids share every layer above.
RUN sh /opt/ai-sandbox/add-user.sh {{uid}} {{gid}}
