<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-tsdesk">
    <comment>tsdesk project</comment>
    <sub-class-of type="application/zip"/>
    <icon name="tsdesk"/>
    <glob pattern="*.tsdesk"/>
  </mime-type>
</mime-info>
