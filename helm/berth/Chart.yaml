apiVersion: v2
name: berth
description: A workload control plane for Kubernetes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
