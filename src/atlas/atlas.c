#include "roads/roads.h"
