ENV NPM_CONFIG_PREFIX=/home/devuser/.local \
    PATH=/home/devuser/.local/bin:$PATH
USER devuser
WORKDIR /workspace
CMD ["bash"]
