COPY tools/{{id}}.sh /opt/ai-sandbox/shell-tools/
USER devuser
RUN ["bash", "-e", "/opt/ai-sandbox/shell-tools/{{id}}.sh"]
USER root
