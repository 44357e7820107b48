apiVersion: v2
name: ferry-broker
description: A Kafka-compatible cluster, as a region for tests.
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.25.0-0"
