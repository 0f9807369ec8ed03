/*
 * A shortcut for the reader's aggregate. Bringing it a row costs the executor more than all that is then done
 * with the row. So where the aggregate sits right on a plain scan of a table, and is given one row of a page,
 * it takes the page's other rows itself. So does the receiver of a query whose whole plan is such a scan.
 *
 * The scan is still PostgreSQL's: it has checked privileges, chosen the page and listed the rows that the
 * snapshot sees. Its filter, row security's too, may only compare columns with constants. Any other filter,
 * and any expression, rule the shortcut out.
 */
#ifndef GPUTRACE_HEAP_PAGE_H
#define GPUTRACE_HEAP_PAGE_H

#include "pg/source/source.h"

#include "nodes/execnodes.h"

typedef struct PageReader PageReader;

/*
 * Call this from the transition function, with the Row that is bound to its arguments. It returns NULL if the
 * query's plan rules the shortcut out.
 */
PageReader *page_reader_create(FunctionCallInfo fcinfo, const Row *arguments);

/* The same for the receiver of a query's rows, given the top of its plan and the Row that is bound to them.
 */
PageReader *page_reader_for_query(const PlanState *top, const Row *row);

/* Visits the rows that follow the current one in its page, if it may, and moves the scan past them. */
void page_reader_take_rest(PageReader *reader, RowVisitor visit, void *context);

#endif
