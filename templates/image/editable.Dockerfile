# Added after FROM, before your steps: system packages, certificates, mirrors, agents, runtimes and devuser.
FROM {{baseImage}}

# Your RUN, ENV, WORKDIR and USER steps go here. They start as root; a sandbox runs as devuser in /workspace.
