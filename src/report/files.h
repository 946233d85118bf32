/* page.html and page.css, built into the program. */
#ifndef FF_REPORT_FILES_H
#define FF_REPORT_FILES_H

extern const char ff_report_page_html[], ff_report_page_css[];

#endif
