title: GPM and DCC on Cambridge
protocol: cambridge
methods: [gpm, dcc]
