    {"roads.live", OTHER(switch, PROCESS(speeds.live), "true"),
     "Road speeds follow the trails of the cars on trips"},
    {"roads.live_cars", INTEGER(PROCESS(speeds.live_cars), 250, 2, 8192),
     "The most cars whose trails are matched to the roads each minute. Raise it for a large map"},
