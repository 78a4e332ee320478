schedule:
  highstate:
    function: state.apply
    kwargs: {queue: true}
    seconds: {{ salt['config.get']('highstate:every', 1800) }}
    splay: {{ salt['config.get']('highstate:splay', 300) }}
    maxrunning: 1
