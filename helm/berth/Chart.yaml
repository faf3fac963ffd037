apiVersion: v2
name: berth
description: The service accounts that Berth's API and workers run as, with the permissions they need
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.33.0-0"
