# The brokers advertise the addresses that work on the host. `address_map` gives the ones that work in here.
clusters:
  east:
    bootstrap: ["east:19092"]
    address_map: {"127.0.0.1:19092": "east:19092"}
  west:
    bootstrap: ["west:29092"]
    address_map: {"127.0.0.1:29092": "west:29092"}
flows:
  - {from: east, to: west}

# The control port stays on the container's loopback: docker compose exec ferry ferry status
http: {listen: "0.0.0.0:7091"}
