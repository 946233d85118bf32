    {"roads.live", OTHER(switch, PROCESS(speeds.live), "true"),
     "Road speeds follow the trails of the cars on trips"},
