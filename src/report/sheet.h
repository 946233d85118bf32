/* The part of the world that a report's maps show, and its streets. Any thread. */
#ifndef FF_REPORT_SHEET_H
#define FF_REPORT_SHEET_H

#include "report/report.h"

enum { FF_SHEET_WIDTH = 2000 };

/* A rectangle of the Web Mercator world. */
typedef struct {
    double meridian;
    double left, top; /* In the world, which is a unit square. */
    double scale;     /* Its own units across the world. */
    double height;
    double metres_per_unit;
} ff_sheet;

/* East and south of the north-western corner. */
typedef struct {
    double x, y;
} ff_sheet_point;

/* Shows where all but the farthest riders are. */
ff_sheet ff_sheet_of(const ff_report *report);

ff_sheet_point ff_sheet_place(const ff_sheet *sheet, ff_point point);

static inline bool ff_sheet_shows(const ff_sheet *sheet, ff_sheet_point point) {
    return point.x >= 0 && point.x < FF_SHEET_WIDTH && point.y >= 0 && point.y < sheet->height;
}

/* Writes SVG paths, of a bounded size: on a large map, the lesser roads are left out. */
void ff_sheet_draw_streets(const ff_sheet *sheet, const ff_roads *roads, GString *html);

#endif
