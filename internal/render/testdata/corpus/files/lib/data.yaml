z: 1
a: {y: 2, x: [on, 010, ~]}
who: {{ outer | default('nobody') }}
