apiVersion: v2
name: ferry-broker
description: One Kafka-compatible broker, as a region for tests. It has no replication.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
