# What builds' pods run. The release of buildah is the one that the tests use.
ARG DEBIAN_IMAGE=debian:12-slim

FROM $DEBIAN_IMAGE
RUN apt-get update \
  && apt-get install --yes --no-install-recommends buildah ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && echo 'unqualified-search-registries = ["docker.io"]' >/etc/containers/registries.conf.d/search.conf
CMD ["buildah", "--version"]
