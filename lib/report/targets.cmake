splitplan_library(report PUBLIC splitplan::bench)
splitplan_embed(splitplan_report embedded_report_files "${PROJECT_SOURCE_DIR}/lib/report/page" "*")
