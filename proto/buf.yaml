version: v2
lint:
  use: [STANDARD]
  ignore: [grpc/health]  # Its names are gRPC's, not ours.
