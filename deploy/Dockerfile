# CGO_ENABLED=0 go build -o deploy/bin/ ./cmd/brine ./cmd/brine-minion && docker build -t brine deploy
FROM scratch
COPY etc/ /etc/
# Not /usr/bin, which the minion's DaemonSet covers with the node's own.
COPY bin/ /brine/
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/brine
USER 65532:65532
ENTRYPOINT ["/brine/brine"]
CMD ["help"]
