FROM debian:12-slim AS build
WORKDIR /ferry
COPY . .
RUN scripts/package -B /package

FROM debian:12-slim
COPY --from=build /package/*.deb /tmp/
RUN apt-get update \
    && apt-get install --yes --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/* \
    && install --directory --owner 65532 --group 65532 /var/lib/ferry
# A number, so that Kubernetes can tell that it is not root. Only the broker writes, to /var/lib/ferry.
USER 65532:65532
ENTRYPOINT ["ferry"]
CMD ["run", "--config", "/etc/ferry/ferry.yaml"]
