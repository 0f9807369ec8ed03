#!/bin/sh
exec build/bin/test/engine_death
