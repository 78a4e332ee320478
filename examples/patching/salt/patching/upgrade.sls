all packages:
  pkg.uptodate:
    - refresh: true
