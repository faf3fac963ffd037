# The image that build pods run. The tests build it from this file, with the same release of BuildKit.
ARG BUILDKIT_IMAGE=docker.io/moby/buildkit:v0.32.2
ARG DEBIAN_IMAGE=docker.io/library/debian:13-slim

FROM $BUILDKIT_IMAGE AS buildkit

FROM $DEBIAN_IMAGE
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates crun git mount skopeo xz-utils \
  && apt-get distclean
COPY --from=buildkit /usr/bin/buildctl /usr/bin/buildkitd /usr/bin/
CMD ["buildkitd", "--version"]
