repo:
  namespace: backcast
  api: v2.0
