#!/bin/sh
exec build/bin/test/cancel
