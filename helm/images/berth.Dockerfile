# Build this with the repository as its context. Both images must have the same release of Debian's C library.
ARG RUST_IMAGE=docker.io/library/rust:1.95-trixie
ARG BASE_IMAGE=gcr.io/distroless/cc-debian13:nonroot

FROM $RUST_IMAGE AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package berth && cp "${CARGO_TARGET_DIR:-target}/release/berth" /

FROM $BASE_IMAGE
COPY --from=build /berth /usr/local/bin/berth
USER 65532:65532
ENTRYPOINT ["berth"]
CMD ["serve"]
