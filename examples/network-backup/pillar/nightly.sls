schedule:
  backup:
    function: state.apply
    args: [backup]
    kwargs: {queue: true}
    cron: '30 2 * * *'
    splay: 600
