/* flagfall simulate */
#include "cli/cli.h"

ff_status ff_cli_simulate(G_GNUC_UNUSED char **arguments, ff_error *error) {
    return FF_FAIL(error, FF_BAD_USAGE, "'simulate' is not built yet");
}
