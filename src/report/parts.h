/* What fills the slots of page.html. A slot is {{NAME}} or {{NAME WHICH}}. Any thread. */
#ifndef FF_REPORT_PARTS_H
#define FF_REPORT_PARTS_H

#include "report/study.h"

typedef void ff_report_part(const ff_study *study, const char *which, GString *html);

/* intro.c */
ff_report_part ff_report_title, ff_report_lead, ff_report_facts;

/* tables.c */
ff_report_part ff_report_cards, ff_report_table;

/* curves.c */
ff_report_part ff_report_sweep, ff_report_waits, ff_report_earnings;

/* timelines.c */
ff_report_part ff_report_timeline;

/* map.c */
ff_report_part ff_report_maps;

#endif
