site:
  listen: 8080
  workers: 4
