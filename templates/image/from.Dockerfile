FROM {{from}}
USER root
