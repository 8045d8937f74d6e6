RUN sh /opt/ai-sandbox/install-packages.sh python3 python3-dev python3-pip python3-venv python-is-python3
# Outside a virtual environment pip installs into ~/.local, where it cannot break Debian's own packages.
ENV PIP_BREAK_SYSTEM_PACKAGES=1
