/* The scripts. docs/scenarios.md tells what comes of each. */
#include "sim/scenario.h"
#include "sim/scenario_script.h"

#define AT(hour, minute) (60 * (hour) + (minute))

/* A day and an hour of November 2025, whose third is a Monday. */
#define NOVEMBER(day, hour)                                                                        \
    ((INT64_C(1761955200) + (((day) - 1) * 24 + (hour)) * INT64_C(3600)) * 1000)

// clang-format off
#define HOMES    {0}
#define TOWN     {FF_TOWN_CENTRE, 1300}
#define BARS     {FF_TOWN_CENTRE, 450}
#define OFFICES  {FF_TOWN_DOWNTOWN, 450}
#define STATION  {FF_TOWN_STATION, 60}
#define CAMPUS   {FF_TOWN_UNIVERSITY, 250}
#define SHOPS    {FF_TOWN_SHOPPING_CENTRE, 150}
#define AIRPORT  {FF_TOWN_AIRPORT, 40}
#define STADIUM  {FF_TOWN_STADIUM, 120}
#define FESTIVAL {FF_TOWN_FESTIVAL_GROUND, 100}

static const ff_script wet_monday = {
    .flows = {
        {2400, TOWN,    HOMES,   AT(0, 0),   0,          AT(24, 0),  FF_FLOW_USUAL},
        { 500, HOMES,   AIRPORT, AT(4, 0),   AT(6, 0),   AT(20, 0),  FF_FLOW_USUAL},
        { 500, AIRPORT, TOWN,    AT(7, 0),   AT(19, 0),  AT(24, 0),  FF_FLOW_USUAL},
        {5200, HOMES,   OFFICES, AT(6, 30),  AT(8, 15),  AT(9, 45),  FF_FLOW_USUAL},
        {1400, HOMES,   STATION, AT(6, 0),   AT(7, 30),  AT(9, 0),   FF_FLOW_USUAL},
        {1000, HOMES,   CAMPUS,  AT(7, 30),  AT(8, 40),  AT(10, 30), FF_FLOW_USUAL},
        {5000, TOWN,    TOWN,    AT(8, 0),   AT(13, 0),  AT(21, 0),  FF_FLOW_USUAL},
        { 800, SHOPS,   HOMES,   AT(10, 0),  AT(16, 0),  AT(20, 0),  FF_FLOW_USUAL},
        {1000, CAMPUS,  HOMES,   AT(14, 0),  AT(17, 0),  AT(19, 0),  FF_FLOW_USUAL},
        {4600, OFFICES, HOMES,   AT(16, 0),  AT(17, 30), AT(20, 0),  FF_FLOW_USUAL},
        {1400, STATION, HOMES,   AT(16, 30), AT(18, 15), AT(20, 30), FF_FLOW_USUAL},
        /* Those who would have walked, but for the cloudburst. */
        {4200, TOWN,    HOMES,   AT(17, 0),  AT(17, 30), AT(18, 45), FF_FLOW_USUAL},
        {2000, BARS,    HOMES,   AT(19, 0),  AT(22, 0),  AT(24, 0),  FF_FLOW_USUAL},
    },
    .speed = {{0, 1}, {AT(5, 30), 1}, {AT(8, 0), 0.7}, {AT(10, 0), 0.85}, {AT(16, 30), 0.85},
              {AT(17, 0), 0.5}, {AT(18, 30), 0.5}, {AT(20, 0), 0.85}, {AT(22, 0), 1}},
};

/* From 22:00. */
static const ff_script concert = {
    .flows = {
        {1200, TOWN,    HOMES, AT(0, 0),  0,         AT(2, 0),  FF_FLOW_USUAL},
        {1100, STADIUM, HOMES, AT(0, 30), AT(0, 38), AT(1, 10), FF_FLOW_SUDDEN},
        { 400, STADIUM, BARS,  AT(0, 30), AT(0, 35), AT(0, 55), FF_FLOW_SUDDEN},
    },
    .speed = {{0, 1}},
};

/* From 21:00. */
static const ff_script festival = {
    .flows = {
        {2700, TOWN,     TOWN,  AT(0, 0),  0,         AT(3, 0),  FF_FLOW_USUAL},
        {1500, FESTIVAL, TOWN,  AT(0, 40), AT(1, 10), AT(2, 30), FF_FLOW_SUDDEN},
    },
    .speed = {{0, 1}},
};
// clang-format on

const ff_scenario ff_scenarios[] = {
    {.name = "wet-monday",
     .title = "A wet Monday",
     .summary = "30,000 riders in a day of shifts and commuter peaks. Rain slows the roads from "
                "dawn, and a cloudburst halves their speed as the offices close.",
     .start_ms = NOVEMBER(3, 0),
     .driver_count = 2400,
     .shifts = "00:00=3,05:00=3,06:30=10,08:00=45,09:00=45,10:00=12,16:00=14,"
               "17:00=60,17:45=100,18:15=100,19:15=20,22:30=14",
     .script = &wet_monday},
    {.name = "concert",
     .title = "A concert lets out",
     .summary = "At 22:30, 1,500 people leave Southfield Stadium and want a car within 40 minutes, "
                "on an evening of 600 other riders an hour.",
     .start_ms = NOVEMBER(7, 22),
     .driver_count = 400,
     .script = &concert},
    {.name = "festival",
     .title = "A festival out of town",
     .summary =
         "From 21:40, 1,500 people leave Festival Meadows, where no car waits. Each car that "
         "drives out empty is lost to the town's own 900 riders an hour.",
     .start_ms = NOVEMBER(8, 21),
     .driver_count = 250,
     .variants = {{"no surge", "surge.cap=1"}, {"surge", ""}},
     .script = &festival},
    {0},
};
