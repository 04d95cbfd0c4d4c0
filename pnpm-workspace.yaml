packages:
  - packages/*
  - packages/core/*
  - apps/*
engineStrict: true
# The Iggy SDK is an optional peer: installing must work without it.
autoInstallPeers: false
peerDependencyRules:
  # Extensions that only the command of pglite-socket loads.
  ignoreMissing: ["@electric-sql/pglite-*"]
overrides:
  # Later versions bring cookie 2, which needs Node 22.
  light-my-request: 6.6.0
allowBuilds:
  cpu-features: false
  esbuild: false
  protobufjs: false
  ssh2: false
